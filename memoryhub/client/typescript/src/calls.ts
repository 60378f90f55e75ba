// Sending calls: retries, paging and waiting. The methods in index.ts are generated from the API's schema.

const API_PATH = "/api/v1";
const FIRST_PAUSE_SECONDS = 0.25;
const LONGEST_PAUSE_SECONDS = 60;
const POLL_SECONDS = 1;
// After these the hub has done nothing, so any call may be sent again.
const NOT_DONE = [429, 503];
// A gateway lost the hub's answer.
const MAYBE_DONE = [502, 504];

export interface Options {
  /** By default, http://127.0.0.1:8000. */
  baseUrl?: string;
  /** An API key or, in a browser, a subject token. */
  apiKey: string;
  /** Seconds for one request, besides its `wait`. By default, 30. */
  timeout?: number;
  /** By default, 3. */
  retries?: number;
  fetch?: typeof fetch;
}

export interface CallOptions {
  signal?: AbortSignal;
}

export class MemoryHubError extends Error {}

/** The hub answered with an error. `detail` names the field and the cause. */
export class ApiError extends MemoryHubError {
  override name = "ApiError";

  constructor(
    readonly status: number,
    readonly detail: string,
  ) {
    super(`${detail} (HTTP ${status})`);
  }
}

/** No answer came, or none from a MemoryHub. */
export class Unreachable extends MemoryHubError {
  override name = "Unreachable";
}

type Values = Record<string, any>;

interface Call {
  method: string;
  path: string;
  given?: Values;
  /** Which of `given` go into the query string, where the rest are the body. By default all do. */
  inQuery?: string[];
  body?: Values;
  takesKey?: boolean;
  onlyReads?: boolean;
}

/** With no `response`, none came. */
interface Outcome {
  response?: Response;
  data?: Values;
  error?: unknown;
}

export class Calls {
  readonly #baseUrl: string;
  readonly #apiKey: string;
  readonly #timeout: number;
  readonly #retries: number;
  readonly #fetch: typeof fetch;

  constructor(options: Options) {
    this.#baseUrl = (options.baseUrl ?? "http://127.0.0.1:8000").replace(/(\/api\/v1)?\/*$/, "");
    this.#apiKey = options.apiKey?.trim() ?? "";
    if (!/^[!-~]+$/.test(this.#apiKey)) {
      throw new TypeError("apiKey must be a key from `memoryhub createkey`, or a subject token");
    }
    this.#timeout = options.timeout ?? 30;
    this.#retries = options.retries ?? 3;
    this.#fetch = options.fetch ?? ((...given) => fetch(...given));
  }

  protected async send<Reply>(call: Call, { signal }: CallOptions = {}): Promise<Reply> {
    const { idempotency_key, wait, ...given } = call.given ?? {};
    const key = call.takesKey ? idempotency_key || randomKey() : undefined;
    const harmless = Boolean(call.onlyReads || key);
    const deadline = Date.now() + (wait ?? 0) * 1000;
    const waitLeft = () => Math.max(0, deadline - Date.now()) / 1000;

    for (let failures = 0; ; ) {
      const values = { ...given, wait: wait == null ? undefined : waitLeft() };
      const { response, data, error } = await this.#attempt({ ...call, given: values }, key, signal);
      if (response?.ok) {
        if (!data) throw new Unreachable(`No MemoryHub answers at ${this.#baseUrl}: the reply is another program's`);
        // A busy hub answers before the time is up.
        if (data.status !== "pending" || waitLeft() <= POLL_SECONDS) return data as Reply;
        await sleep(POLL_SECONDS, signal);
        continue;
      }
      // Fetch does not tell whether a request that failed had been sent.
      const status = response?.status;
      const mayRepeat = status ? NOT_DONE.includes(status) || (harmless && MAYBE_DONE.includes(status)) : harmless;
      if (!mayRepeat || failures >= this.#retries) {
        if (response) throw new ApiError(response.status, String(data?.detail ?? response.statusText));
        throw new Unreachable(`No MemoryHub answers at ${this.#baseUrl}`, { cause: error });
      }
      const backoff = FIRST_PAUSE_SECONDS * 2 ** failures++ * (0.75 + Math.random() / 2);
      await sleep(Math.min(Number(response?.headers.get("Retry-After")) || backoff, LONGEST_PAUSE_SECONDS), signal);
    }
  }

  protected async *items<Item>(call: Call, options?: CallOptions): AsyncGenerator<Item> {
    for (let cursor = call.given?.cursor; ; ) {
      const given = { ...call.given, cursor };
      const page: { items: Item[]; next: string | null } = await this.send({ ...call, given }, options);
      yield* page.items;
      // A feed has no last page: at its end comes an empty one.
      if (page.next === null || page.items.length === 0) return;
      cursor = page.next;
    }
  }

  async #attempt(call: Call, key: string | undefined, signal?: AbortSignal): Promise<Outcome> {
    const query = new URLSearchParams();
    const fields: Values = {};
    for (const [name, value] of Object.entries(call.given ?? {})) {
      if (value == null) continue;
      if (call.inQuery?.includes(name) ?? true) query.set(name, asParameter(value));
      else fields[name] = value;
    }
    const body = call.inQuery ? fields : call.body;
    const headers = new Headers({ Authorization: `Bearer ${this.#apiKey}` });
    if (body) headers.set("Content-Type", "application/json");
    if (key) headers.set("Idempotency-Key", key);
    const timeout = AbortSignal.timeout(Math.ceil((this.#timeout + (call.given?.wait ?? 0)) * 1000));
    const request: RequestInit = {
      method: call.method,
      headers,
      body: body && JSON.stringify(body),
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    };
    try {
      const response = await this.#fetch(`${this.#baseUrl}${API_PATH}${call.path}?${query}`, request);
      return { response, data: parsed(await response.text()) };
    } catch (error) {
      signal?.throwIfAborted();
      return { error };
    }
  }
}

function asParameter(value: unknown): string {
  if (value instanceof Date) return value.toISOString();
  return typeof value === "string" ? value : JSON.stringify(value);
}

function parsed(text: string): Values | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

// Not randomUUID, which a page that is served without TLS lacks.
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

function sleep(seconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, seconds * 1000);
    function abort() {
      clearTimeout(timer);
      reject(signal?.reason);
    }
    signal?.addEventListener("abort", abort, { once: true });
  });
}
