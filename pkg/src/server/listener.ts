// Serves the endpoint to node:http and Express. Nothing is imported from Node, so the entry loads anywhere.

import { tooDeep } from "./body.js";
import type { Endpoint } from "./endpoint.js";
import { Refusal } from "./refusal.js";
import type { NodeRequest, NodeResponse } from "./types.js";

/** What Express and TLS add to a request. */
type Incoming = NodeRequest & { body?: unknown; originalUrl?: string; socket?: { encrypted?: boolean } };

export async function serve(endpoint: Endpoint, incoming: Incoming, response: NodeResponse): Promise<void> {
  let chunks: AsyncIterator<Uint8Array> | undefined;
  const unread = () =>
    new ReadableStream<Uint8Array>(
      {
        async pull(controller) {
          chunks ??= incoming.iterator({ destroyOnReturn: false });
          const { done, value } = await chunks.next();
          if (done) controller.close();
          else controller.enqueue(value);
        },
      },
      // Nothing is read before `authorize` has answered.
      { highWaterMark: 0 },
    );
  const reply = await endpoint(() =>
    toRequest(incoming, incoming.readableEnded ? parsedBody(incoming) : unread()),
  );
  response.writeHead(reply.status, reply.headers);
  response.end(reply.body);
  // The rest of a refused body is dropped as it comes, or the client might never read the refusal.
  await chunks?.return?.();
  incoming.resume();
}

/** The body that a parser such as `express.json()` has already read. */
function parsedBody({ body }: Incoming): BodyInit {
  if (typeof body === "string" || body instanceof Uint8Array) return body as BodyInit;
  try {
    return JSON.stringify(body) ?? "";
  } catch {
    throw tooDeep();
  }
}

function toRequest(incoming: Incoming, body: BodyInit): Request {
  const { method, headers, originalUrl = incoming.url ?? "/" } = incoming;
  // A Request cannot have some methods, and with others it cannot have a body.
  if (method !== "POST") throw new Refusal(405, "Use POST.");
  try {
    const origin = `${incoming.socket?.encrypted ? "https" : "http"}://${headers.host ?? headers[":authority"] ?? "localhost"}`;
    const fields = Object.entries(headers)
      .filter(([name]) => !name.startsWith(":"))
      .flatMap(([name, values]) => [values ?? []].flat().map((value): [string, string] => [name, value]));
    const url = originalUrl.startsWith("/") ? new URL(origin).origin + originalUrl : originalUrl;
    return new Request(url, { method, headers: fields, body, duplex: "half" } as RequestInit);
  } catch {
    throw new Refusal(400, "The address or a header is malformed.");
  }
}
