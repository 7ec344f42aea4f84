name: pythia-160m
id: EleutherAI/pythia-160m-deduped
revision: null
