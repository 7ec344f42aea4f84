# `dvc repro resolver/dvc.yaml` rebuilds the resolver's weights and measures them. `make run` leaves it alone.
vars:
  - bin: env PATH=".venv/bin:$PATH"

stages:
  code:
    wdir: ..
    cmd: ${bin} parity stage code --output data/resolver-code
    always_changed: true
    outs: [data/resolver-code]

  train:
    wdir: ..
    cmd: ${bin} parity train-resolver --output models/resolver
    deps: [data/resolver-code/resolver, conf/resolver.yaml]
    outs: [models/resolver]

  measure:
    wdir: ..
    cmd: ${bin} PARITY_RESOLVER=models/resolver python benchmarks/resolver.py --output results/resolver.json
    deps: [models/resolver, benchmarks/resolver.py]
    metrics: [results/resolver.json]
