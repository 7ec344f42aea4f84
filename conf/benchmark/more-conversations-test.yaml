name: more-conversations-test
sources: more-conversations-test
