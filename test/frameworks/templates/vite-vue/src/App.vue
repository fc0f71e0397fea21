<template>
  <h1>App</h1>
</template>
