// Types that the public ones share. No entry exports them.

import type { Key } from "./common.js";

/** A key, which may be left out when there is no `by`, and then options. */
type KeyAnd<F extends string, O> = [F] extends [never]
  ? [key?: Key<F>, options?: O]
  : [key: Key<F>, options?: O];

export type { KeyAnd };
