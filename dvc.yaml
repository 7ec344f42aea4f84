vars:
  # Finds `parity` in .venv even when that is not activated.
  - stage: env PATH="$PATH:.venv/bin" parity stage

stages:
  prepare:
    cmd: ${stage} prepare corpus=${pipeline.corpus} --output data/prepared
    # For a corpus of your own, add its files here.
    deps: [conf/corpus]
    params: [data.seed]
    outs: [data/prepared]

  augment:
    foreach: ${pipeline.splits}
    do:
      cmd: ${stage} augment split=${item} --input data/prepared --output data/split-${item}
      deps: [data/prepared, conf/split]
      params: [pronouns, data.seed]
      outs:
        - data/split-${item}

  train:
    foreach:
      orig-lexical: {tokenizer: orig, regime: lexical, corpus: "data/split-${pipeline.split}"}
      ptp-lexical: {tokenizer: ptp, regime: lexical, corpus: "data/split-${pipeline.split}"}
      # Rewrites its own passages, so it takes no split.
      ptp-b-rows: {tokenizer: ptp-b, regime: rows, corpus: data/prepared}
    do:
      cmd: >-
        ${stage} train model=${pipeline.model} corpus=${pipeline.corpus} trainer=${pipeline.trainer}
        tokenizer=${item.tokenizer} regime=${item.regime} --input ${item.corpus} --output models/${key}
      deps:
        - ${item.corpus}
        - conf/model
        - conf/trainer
        - conf/tokenizer/${item.tokenizer}.yaml
        - conf/regime/${item.regime}.yaml
        - conf/regime/_windows.yaml
      params: [pronouns, seed, max_tokens, training]
      outs:
        - models/${key}

  evaluate-base:
    cmd: >-
      ${stage} evaluate model=${pipeline.model} benchmark=${pipeline.benchmark}
      tokenizer=orig regime=none --output results/base
    deps: [conf/model, conf/benchmark]
    params: [pronouns, evaluation]
    outs: [results/base]
    metrics: [results/base.json]

  evaluate:
    foreach: [orig-lexical, ptp-lexical, ptp-b-rows]
    do:
      cmd: ${stage} evaluate benchmark=${pipeline.benchmark} --input models/${item} --output results/${item}
      deps:
        - models/${item}
        - conf/benchmark
      params: [pronouns, evaluation]
      outs:
        - results/${item}
      metrics:
        - results/${item}.json
