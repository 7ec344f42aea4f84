"""Reading text: its prose, pronouns, chats and slots, and the edits that change it."""
