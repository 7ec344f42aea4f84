"""Finds misgendering in documents and chats: rules -> findings."""
