<script setup lang="ts">
import { onMounted } from 'vue';
import TaskList from './components/TaskList.vue';
import TaskStats from './components/TaskStats.vue';
import { useTasks } from './stores/tasks';

const store = useTasks();
onMounted(store.load);
</script>

<template>
  <h1>Conference</h1>
  <main v-if="store.isLoaded">
    <TaskStats />
    <TaskList />
  </main>
  <p v-else>Loading…</p>
</template>
