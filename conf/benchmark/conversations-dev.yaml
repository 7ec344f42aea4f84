name: conversations-dev
sources: conversations-dev
