vars:
  # Finds `parity` in .venv even when that is not activated.
  - stage: env PATH=".venv/bin:$PATH" parity stage

stages:
  # Takes a second. A stage runs again when the hash of its own kind of code has changed.
  code:
    cmd: ${stage} code --output data/code
    always_changed: true
    outs: [data/code]

  prepare:
    cmd: ${stage} prepare corpus=${pipeline.corpus} --output data/prepared
    # For a corpus of your own, add its files here.
    deps: [data/code/corpora, conf/corpus]
    params: [data]
    outs: [data/prepared]

  # The paragraphs that are dense in pronouns, from which a short run learns most.
  prepare-dense:
    cmd: ${stage} prepare corpus=${pipeline.corpus} data.density=${pipeline.density} --output data/dense
    deps: [data/code/corpora, conf/corpus]
    params: [data.seed]
    outs: [data/dense]

  augment:
    foreach: ${pipeline.splits}
    do:
      cmd: ${stage} augment split=${item} --input data/dense --output data/split-${item}
      deps: [data/code/corpora, data/dense, conf/split]
      params: [pronouns, data.seed]
      outs:
        - data/split-${item}

  # The first paper's method, with the model's own tokens and with whole ones.
  train:
    foreach:
      orig-lexical: {tokenizer: orig, regime: lexical}
      ptp-lexical: {tokenizer: ptp, regime: lexical}
    do:
      cmd: >-
        ${stage} train model=${pipeline.model} corpus=${pipeline.corpus} data.density=${pipeline.density}
        trainer=${pipeline.trainer} tokenizer=${item.tokenizer} regime=${item.regime} max_tokens=${pipeline.max_tokens}
        --input data/split-${pipeline.split} --output models/${key}
      deps:
        - data/code/training
        - data/split-${pipeline.split}
        - conf/model
        - conf/trainer
        - conf/tokenizer/${item.tokenizer}.yaml
        - conf/regime/${item.regime}.yaml
        - conf/regime/_windows.yaml
      params: [pronouns, seed, training]
      outs:
        # Kept between runs: the stage itself sees whether the weights must be trained again.
        - models/${key}: {persist: true}

  # The recipe of `parity adapt`. It rewrites its own passages and has its own budget, so it takes no split.
  train-rows:
    cmd: >-
      ${stage} train model=${pipeline.model} corpus=${pipeline.corpus} trainer=${pipeline.trainer}
      tokenizer=ptp-b regime=rows --input data/prepared --output models/ptp-b-rows
    deps: [data/code/training, data/prepared, conf/model, conf/trainer, conf/tokenizer/ptp-b.yaml, conf/regime/rows.yaml]
    params: [pronouns, seed, training.patience, training.window, training.weight_decay]
    outs:
      - models/ptp-b-rows: {persist: true}

  evaluate-base:
    cmd: >-
      ${stage} evaluate model=${pipeline.model} benchmark=${pipeline.benchmark} trainer=${pipeline.trainer}
      evaluation.protocol=${pipeline.protocol} tokenizer=orig regime=none --output results/base
    deps: [data/code/evaluation, conf/model, conf/benchmark]
    params: [pronouns, evaluation]
    outs: [results/base]
    metrics: [results/base.json]
    plots:
      - results/base.csv: &by-family {template: bar_horizontal, x: consistency, y: family}

  evaluate:
    foreach: [orig-lexical, ptp-lexical, ptp-b-rows]
    do:
      cmd: >-
        ${stage} evaluate benchmark=${pipeline.benchmark} trainer=${pipeline.trainer}
        evaluation.protocol=${pipeline.protocol} --input models/${item} --output results/${item}
      deps:
        - data/code/evaluation
        - models/${item}
        - conf/benchmark
      params: [pronouns, evaluation]
      outs:
        - results/${item}
      metrics:
        - results/${item}.json
      plots:
        - results/${item}.csv: *by-family

  # Word vectors. On the embedded text this shows the pipeline, and supports no conclusion.
  rewrite:
    foreach: [original, neutral]
    do:
      cmd: ${stage} rewrite corpus=${pipeline.vector_corpus} variant=${item} --output data/${item}-text
      deps: [data/code/vectors, conf/corpus]
      params: [fraction]
      outs:
        - data/${item}-text

  embed:
    foreach: [original, neutral]
    do:
      cmd: ${stage} embed --seeds ${pipeline.vector_seeds} --input data/${item}-text --output models/vectors/${item}
      deps:
        - data/code/vectors
        - data/${item}-text
      params: [word2vec]
      outs:
        - models/vectors/${item}

  debias:
    cmd: ${stage} debias --input models/vectors/original --output models/vectors/debiased
    deps: [data/code/vectors, models/vectors/original]
    params: [debias]
    outs: [models/vectors/debiased]

  audit:
    cmd: ${stage} audit corpus=${pipeline.vector_corpus} --input models/vectors --output results/vectors
    deps: [data/code/vectors, models/vectors/original, models/vectors/neutral, models/vectors/debiased]
    outs: [results/vectors]
    metrics: [results/vectors.json]
    plots:
      - results/vectors.csv: {template: bar_horizontal, x: statistic, y: test}
