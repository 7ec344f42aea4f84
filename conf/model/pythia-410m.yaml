name: pythia-410m
id: EleutherAI/pythia-410m-deduped
revision: null
