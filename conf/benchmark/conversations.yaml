name: conversations
sources: conversations
