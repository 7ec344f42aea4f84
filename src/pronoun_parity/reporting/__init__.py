"""Result rows as tables and model cards."""
