name: pythia-31m
id: EleutherAI/pythia-31m
revision: null
