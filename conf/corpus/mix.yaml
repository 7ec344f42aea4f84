# 50% web text, 30% news and 20% Wikipedia. Each source is a file, a folder or a glob.
name: mix
source: mix
field: text
words: 10000000
web: small-heap:openwebtext
news: small-heap:cc-news
wikipedia: small-heap:wikipedia
