name: pythia-1.4b
id: EleutherAI/pythia-1.4b-deduped
revision: null
parameters: 1414647808 # for --dry-run
