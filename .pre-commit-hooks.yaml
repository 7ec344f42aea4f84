- id: parity-check
  name: parity check
  description: Finds misgendering in prose, for the people of parity.toml and those who declare their pronouns.
  entry: parity check
  language: python
  files: (?i)\.(md|markdown|mdx|qmd|rmd|rst|adoc|asciidoc|tex|txt|html?|docx|srt|vtt)$
  exclude: (^|/)(CMakeLists|requirements[^/]*|constraints)\.txt$
  # One process, so that the model is loaded once, and one --undo takes back all that --fix did.
  require_serial: true
