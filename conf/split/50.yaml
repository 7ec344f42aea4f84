percent: 50
