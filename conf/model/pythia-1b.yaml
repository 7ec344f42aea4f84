name: pythia-1b
id: EleutherAI/pythia-1b-deduped
revision: null
