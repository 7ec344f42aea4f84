"""Episodes: texts and chats about several people, each with their own pronouns."""
