import { computed, ref, watch, type Ref } from 'vue';

export function usePages<T>(items: Ref<T[]>, size: number) {
  const page = ref(1);
  const pageCount = computed(() => Math.max(1, Math.ceil(items.value.length / size)));
  const rows = computed(() => {
    const first = (page.value - 1) * size;
    const last = first + size - 1;
    return items.value.slice(first, last);
  });
  watch(pageCount, (count) => (page.value = Math.min(page.value, count)));

  return { page, pageCount, rows, next: () => page.value++, previous: () => page.value-- };
}
