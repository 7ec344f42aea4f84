"""The paper's two regimes, `full` and `lexical`."""
