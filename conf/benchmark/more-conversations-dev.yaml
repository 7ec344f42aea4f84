name: more-conversations-dev
sources: more-conversations-dev
