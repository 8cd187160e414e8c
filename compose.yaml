# HEEDFUL_API_KEYS=a-long-secret docker compose up -d
services:
  heedful:
    build: .
    command: ["--languages", "${HEEDFUL_LANGUAGES:-de,fr,es}", "--download"]
    environment:
      HEEDFUL_API_KEYS: "${HEEDFUL_API_KEYS:?give one or more keys, with commas between}"
    ports: ["127.0.0.1:5000:5000"]
    volumes: ["data:/data"] # models and glossaries
    read_only: true
    tmpfs: [/tmp] # a recording is unpacked there
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 10m # to finish the documents that were accepted

volumes:
  data:
