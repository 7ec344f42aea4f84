name: pythia-14m
id: EleutherAI/pythia-14m
revision: null
