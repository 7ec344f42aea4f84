# `dvc repro resolver/dvc.yaml` rebuilds the resolver's weights and measures them. `make run` leaves it alone.
vars:
  - bin: env PATH=".venv/bin:$PATH"

stages:
  code:
    wdir: ..
    cmd: ${bin} parity stage code --output data/resolver-code
    always_changed: true
    outs: [data/resolver-code]

  start:
    wdir: ..
    cmd: git show 02fcf55:src/pronoun_parity/people/resolver/trained/weights.safetensors > data/resolver-start.safetensors
    deps: [data/resolver-code/resolver]
    outs: [data/resolver-start.safetensors]

  train:
    wdir: ..
    cmd: ${bin} parity train-resolver training.start=data/resolver-start.safetensors --output models/resolver
    deps: [data/resolver-code/resolver, data/resolver-start.safetensors, conf/resolver.yaml]
    outs: [models/resolver]

  measure:
    wdir: ..
    cmd: ${bin} PARITY_RESOLVER=models/resolver python benchmarks/resolver.py --output results/resolver.json
    deps: [models/resolver, benchmarks/resolver.py]
    metrics: [results/resolver.json]
