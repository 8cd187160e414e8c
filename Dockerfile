# The server. See docs/serving.md.
FROM python:3.12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY CMakeLists.txt LICENSE README.md pyproject.toml ./
COPY native native
COPY src src
RUN python -m venv /opt/heedful && /opt/heedful/bin/pip install --no-cache-dir '.[serve,pdf,audio]'

FROM python:3.12-slim
# For video and M4A, build with --build-arg PACKAGES=ffmpeg
ARG PACKAGES=""
RUN if [ -n "$PACKAGES" ]; then \
      apt-get update && apt-get install -y --no-install-recommends $PACKAGES && rm -rf /var/lib/apt/lists/*; \
    fi
RUN useradd --uid 10001 --create-home --home-dir /data heedful
COPY --from=build /opt/heedful /opt/heedful
ENV PATH=/opt/heedful/bin:$PATH HEEDFUL_MODELS=/data/models HEEDFUL_CACHE=/data/cache HF_HOME=/data/huggingface
USER heedful
VOLUME /data
EXPOSE 5000
# The first start downloads its models before it listens.
HEALTHCHECK --start-period=10m CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 5000); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["heedful", "serve", "--host", "0.0.0.0", "--data", "/data/server"]
