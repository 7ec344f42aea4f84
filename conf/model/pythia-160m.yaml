name: pythia-160m
id: EleutherAI/pythia-160m-deduped
revision: null
parameters: 162322944 # for --dry-run
