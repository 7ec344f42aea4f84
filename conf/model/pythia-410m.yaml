name: pythia-410m
id: EleutherAI/pythia-410m-deduped
revision: null
parameters: 405334016 # for --dry-run
