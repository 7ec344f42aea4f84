name: conversations-test
sources: conversations-test
