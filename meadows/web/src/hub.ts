// The one connection to the hub: signing in, listening, and calls with their refusals.
import { signal } from "@preact/signals";
import { io } from "socket.io-client";
import { type Fields, type Frames, type Message, isChat } from "./protocol";
import { pageVisible } from "./state/visibility";

export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const reasonOf = (problem: unknown): string => (problem instanceof Error ? problem.message : String(problem));
export const isRefusal = (problem: unknown, code: string): boolean =>
  problem instanceof Refusal && problem.code === code;
export const isOffline = (problem: unknown): boolean => isRefusal(problem, "offline");
export const offline = () => new Refusal("offline", "There is no connection to the hub. Try again when it is back.");

/** The page is connected and signed in. */
export const online = signal(false);
/** An attempt to connect has failed, or a connection was lost, since the last sign-in. */
export const interrupted = signal(false);

export const pageUrl = new URL(".", location.href).href;

const socket = io("/chat", {
  path: new URL("socket.io", pageUrl).pathname,
  transports: ["websocket", "polling"],
  tryAllTransports: true,
  autoConnect: false,
  timeout: 8_000,
  reconnectionDelay: 250,
  reconnectionDelayMax: 3_000,
});

let token = "";
let requestCount = 0;
const readyListeners = new Set<() => void>();

export function connect(withToken: string): void {
  token = withToken;
  socket.disconnect().connect();
}

export function disconnect(): void {
  token = "";
  socket.disconnect();
}

/** Returns the function that stops listening. */
export function on<Name extends keyof Frames>(name: Name, listener: (frame: Frames[Name]) => void): () => void {
  socket.on(name as string, listener);
  return () => void socket.off(name as string, listener);
}

/** Listens once, for the sign-in after which what the browser has kept for this person can be restored. */
export function onFirstSignIn(listener: () => void): void {
  socket.once("authenticated", listener);
}

/** Listens for new chat messages. A subscription can bring an old one again, and that copy has a `cause_seq`. */
export function onChat(listener: (message: Message) => void): void {
  on("message", (message) => void (isChat(message) && !message.cause_seq && listener(message)));
}

/** Listens for the end of each sign-in, when calls can be made. Returns the function that stops listening. */
export function onReady(listener: () => void): () => void {
  readyListeners.add(listener);
  return () => void readyListeners.delete(listener);
}

export async function call<Ack = Fields>(event: string, payload: Fields = {}): Promise<Ack> {
  // Socket.IO would hold the event back and send it ahead of the next `authenticate`.
  if (!online.peek()) throw offline();
  return exchange(event, payload);
}

/** Sends an event whose loss or refusal needs no remedy. */
export function tell(event: string, payload: Fields): void {
  call(event, payload).catch(() => {});
}

type ReadEvent = "fetch_history" | "fetch_messages" | "fetch_trace" | "fetch_answers" | "search";

export async function read<Name extends ReadEvent>(event: Name, query: Fields): Promise<Frames[`${Name}_result`]> {
  const requestId = ++requestCount;
  let result: Frames[`${Name}_result`] | undefined;
  const stop = on(`${event}_result`, (page) => void (page.request_id === requestId && (result = page)));
  await call(event, { ...query, request_id: requestId }).finally(stop);
  return result!; // An ack follows the frames that its event caused.
}

async function exchange<Ack>(event: string, payload: Fields): Promise<Ack> {
  const ack = await socket.emitWithAck(event, payload).catch(() => Promise.reject(offline()));
  if (!ack.ok) throw new Refusal(ack.code, ack.error);
  return ack;
}

// The hub pushes a mention to someone whose every tab is hidden.
const tellPresence = () => tell("set_presence", { hidden: !pageVisible.peek() });
pageVisible.subscribe(tellPresence);

socket.on("connect", async () => {
  // A refusal also comes as `auth_error`, which the session handles.
  const hidden = !pageVisible.peek();
  const ack = await exchange("authenticate", { token, hidden }).catch(() => null);
  if (!ack) return;
  online.value = true;
  interrupted.value = false;
  if (hidden !== !pageVisible.peek()) tellPresence();
  for (const listener of readyListeners) listener();
});

socket.on("connect_error", () => {
  interrupted.value = true;
  // A proxy may accept a WebSocket and then drop it. Polling first, with an upgrade, gets past that.
  socket.io.opts.transports = ["polling", "websocket"];
});

socket.on("disconnect", (reason) => {
  online.value = false;
  interrupted.value = reason !== "io client disconnect";
  if (reason === "io server disconnect" && token) socket.connect();
});
