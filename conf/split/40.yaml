percent: 40
