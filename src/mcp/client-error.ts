/** A server that could not be started or reached, died, broke the protocol, or did not answer in time. */
export class ServerError extends Error {
  override name = "ServerError";
  readonly kind: "timeout" | "unavailable";

  constructor(kind: ServerError["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}
