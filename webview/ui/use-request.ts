import { useEffect, useState } from 'preact/hooks';

/** The result of a request for `key`. It is fetched again when `version` changes, and the old result stays meanwhile. */
export function useRequest<T>(ask: () => Promise<T>, key: unknown, version?: unknown): { value?: T; error?: string } {
  const [answer, setAnswer] = useState<{ key: unknown; value?: T; error?: string }>();
  useEffect(() => {
    let wanted = true;
    ask().then(
      (value) => wanted && setAnswer({ key, value }),
      (error: Error) => wanted && setAnswer({ key, error: error.message }),
    );
    return () => void (wanted = false);
  }, [key, version]);
  return answer && answer.key === key ? answer : {};
}
