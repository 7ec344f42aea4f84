percent: 20
