// Loads the large files, from beside the site or from inside lockstep-offline.html.

import { XzReadableStream } from "xz-decompress";
import { unpacked } from "./gzip";

export type AssetName = keyof typeof ASSET_PATHS;

export class Assets {
  constructor(private readonly base: string) {}

  /** The page and the small checker are packed as one, since they have much code in common. */
  private readonly first = once(() => this.unpackedXz("first"));

  async module(name: "page" | "checker" | "full"): Promise<WebAssembly.Module> {
    if (name === "full") return WebAssembly.compile(await this.unpackedXz(name));
    const both = await this.first();
    return WebAssembly.compile(name === "checker" ? both.slice(0, CHECKER_BYTES) : both.slice(CHECKER_BYTES));
  }

  /** Our own modules are stored with xz, which makes a first visit a quarter smaller than gzip does. */
  private async unpackedXz(name: AssetName): Promise<ArrayBuffer> {
    const stream = new XzReadableStream((await this.packed(name)).stream());
    return new Response(stream).arrayBuffer().catch(() => {
      throw new Error(`${ASSET_PATHS[name]} came damaged`);
    });
  }

  async bytes(name: AssetName): Promise<ArrayBuffer> {
    return unpacked(await this.packed(name));
  }

  /** The file as it is stored. `onProgress` hears how many bytes have come. */
  async packed(name: AssetName, onProgress?: (bytes: number) => void): Promise<Blob> {
    const inside = embedded(name);
    if (inside) return inside;
    if (isSingleFile()) throw new Error("it is not part of the offline file, so use the site");
    try {
      return await download(new URL(ASSET_PATHS[name], this.base), onProgress);
    } catch {
      throw new Error(`${ASSET_PATHS[name]} could not be downloaded`);
    }
  }
}

async function download(url: URL, onProgress?: (bytes: number) => void): Promise<Blob> {
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new Error(response.statusText);
  const reader = response.body.getReader();
  const chunks = [];
  let bytes = 0;
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    chunks.push(chunk.value);
    bytes += chunk.value.length;
    onProgress?.(bytes);
  }
  return new Blob(chunks);
}

function elementOf(name: AssetName): HTMLElement | null {
  return typeof document === "undefined" ? null : document.getElementById(`lockstep-asset-${name}`);
}

export function isSingleFile(): boolean {
  return elementOf("first") !== null;
}

function embedded(name: AssetName): Blob | undefined {
  const element = elementOf(name);
  if (!element) return undefined;
  const binary = atob(element.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Blob([bytes]);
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
