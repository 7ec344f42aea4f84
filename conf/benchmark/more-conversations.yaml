name: more-conversations
sources: more-conversations
