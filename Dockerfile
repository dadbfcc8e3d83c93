# TORCH_BUILD is `cpu`, or a CUDA build such as `cu130`, whose wheels carry their own CUDA libraries.
FROM python:3.11-slim-bookworm
ARG TORCH_BUILD=cpu

# torch.compile needs a C++ compiler at run time.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends g++ \
    && rm -rf /var/lib/apt/lists/*
RUN pip install --no-cache-dir torch==2.13.0 --index-url "https://download.pytorch.org/whl/${TORCH_BUILD}"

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
