"""Whose a pronoun is. An encoder links words, and the links are then weighed person by person."""
