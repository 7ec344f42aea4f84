# The guard, with its models inside.
#   docker build -t parity-guard .
#   docker run --rm -p 127.0.0.1:8000:8000 parity-guard http://my-server:8080/v1
FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/parity && /opt/parity/bin/pip install --no-cache-dir /source/skinny
ENV PATH=/opt/parity/bin:$PATH PARITY_CACHE=/opt/parity/cache HF_HOME=/opt/parity/hub
# One real fix downloads the encoder and the parser, and prepares both networks.
RUN echo "Robin Lindqvist is new. He runs the lab." | parity check --person "Robin Lindqvist=they" --fix \
    && chmod -R a+rX /opt/parity

FROM python:3.12-slim
COPY --from=build /opt/parity /opt/parity
ENV PATH=/opt/parity/bin:$PATH PARITY_CACHE=/opt/parity/cache HF_HOME=/opt/parity/hub HF_HUB_OFFLINE=1
USER 65534:65534
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["parity", "guard", "--host", "0.0.0.0"]
