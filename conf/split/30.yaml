percent: 30
