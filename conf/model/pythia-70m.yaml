name: pythia-70m
id: EleutherAI/pythia-70m-deduped
revision: null
parameters: 70426624 # for --dry-run
