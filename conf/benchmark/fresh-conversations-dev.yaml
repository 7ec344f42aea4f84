name: fresh-conversations-dev
sources: fresh-conversations-dev
