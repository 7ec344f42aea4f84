"""Templates and prompts."""
