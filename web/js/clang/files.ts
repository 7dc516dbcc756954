// clang's package fetches its own files, with the `fetch` that it finds when it is imported. This one needs no network.

export const files = new Map<string, Uint8Array>();

globalThis.fetch = async (address): Promise<Response> => {
  // An empty archive stands for its C and C++ libraries, which are for another target.
  const bytes = files.get(new URL(address.toString()).pathname.slice(1)) ?? new Uint8Array(1024);
  return new Response(bytes as Uint8Array<ArrayBuffer>, { headers: { "content-type": "application/wasm" } });
};
