<script setup lang="ts">
import { computed } from 'vue';
import { useTasks } from '../stores/tasks';

const store = useTasks();
const { openCount } = store;
const total = computed(() => store.current.length);
</script>

<template>
  <header>
    <strong id="open">{{ openCount }} open</strong>
    <span> of {{ total }} tasks</span>
  </header>
</template>
