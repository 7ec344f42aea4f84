name: misgendered-all
sources: misgendered-all
