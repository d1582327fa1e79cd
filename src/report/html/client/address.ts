const KEYS = ["case", "trial", "vs", "step", "vs-step", "status", "q"] as const;

/** All that the page shows is in its address, so that a link, a reload and Back give the same view. */
export type Address = Partial<Record<(typeof KEYS)[number], string>>;

export function parseAddress(hash: string): Address {
  // A "+" in an id that was typed into the address is no space.
  const found = new URLSearchParams(hash.slice(1).replaceAll("+", "%2B"));
  return Object.fromEntries(KEYS.flatMap((key) => (found.get(key) ? [[key, found.get(key)]] : [])));
}

export function formatAddress(address: Address): string {
  const pairs = KEYS.flatMap((key) => {
    const value = address[key];
    return value ? `${key}=${encodeURIComponent(value).replaceAll("%2F", "/")}` : [];
  });
  return `#${pairs.join("&")}`;
}

export function searchWords({ q = "" }: Address): string[] {
  return q.toLowerCase().split(/\s+/).filter(Boolean);
}
