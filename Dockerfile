# The default torch runs on a CPU and carries its own CUDA libraries. TORCH_INDEX picks another build's index.
FROM python:3.11-slim-bookworm
ARG TORCH_INDEX

# torch.compile needs a C++ compiler at run time.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends g++ \
    && rm -rf /var/lib/apt/lists/*
RUN pip install --no-cache-dir torch==2.13.0 ${TORCH_INDEX:+--index-url "$TORCH_INDEX"}

COPY . /source
RUN pip install --no-cache-dir /source \
    && useradd --create-home --uid 1000 attn-pinn \
    && install --directory --owner attn-pinn --mode 700 /data

USER 1000
WORKDIR /data
ENV ATTN_PINN_DATA_DIR=/data
EXPOSE 8000
ENTRYPOINT ["attn-pinn"]
CMD ["serve", "--host", "0.0.0.0"]
