// Loads the large files, from beside the site or from inside lockstep-offline.html.

export type AssetName = keyof typeof ASSET_PATHS;

export class Assets {
  constructor(private readonly base: string) {}

  async module(name: AssetName): Promise<WebAssembly.Module> {
    // Streaming compilation insists on a content type that not every static host sends.
    return WebAssembly.compile(await this.bytes(name));
  }

  async bytes(name: AssetName): Promise<ArrayBuffer> {
    const bytes = embedded(name) ?? (await this.download(name));
    // Z3 is stored compressed, and some hosts have the browser undo that on the way.
    const [first, second] = new Uint8Array(bytes);
    if (first !== 0x1f || second !== 0x8b) return bytes;
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  }

  private async download(name: AssetName): Promise<ArrayBuffer> {
    const path = ASSET_PATHS[name];
    const response = await fetch(new URL(path, this.base)).catch(() => null);
    if (!response?.ok) throw new Error(`${path} could not be downloaded`);
    return response.arrayBuffer();
  }
}

function embedded(name: AssetName): ArrayBuffer | undefined {
  const element = typeof document === "undefined" ? null : document.getElementById(`lockstep-asset-${name}`);
  if (!element) return undefined;
  const binary = atob(element.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes.buffer;
}

/** Remembers what `load` gives, but tries again after a failure. */
export function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () =>
    (loading ??= load().catch((error: unknown) => {
      loading = undefined;
      throw error;
    }));
}
