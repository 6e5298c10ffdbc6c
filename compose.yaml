services:
  hub:
    build: .
    restart: unless-stopped
    ports:
      # Docker's published ports get past the host's firewall, so other machines are let in only when asked for.
      - "${MEADOWS_HOST:-127.0.0.1}:${MEADOWS_PORT:-8080}:8080"
    environment:
      MEADOWS_PUBLIC_URL: ${MEADOWS_PUBLIC_URL:-http://localhost:${MEADOWS_PORT:-8080}}
      MEADOWS_DEMO: ${MEADOWS_DEMO:-false}
    volumes:
      - data:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
