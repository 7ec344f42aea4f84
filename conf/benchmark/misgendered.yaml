name: misgendered
sources: misgendered
